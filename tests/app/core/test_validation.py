def test_bad_input_is_explained_in_plain_words_to_programs_and_on_pages(idle_api):
    def refusal(method, path, body=None, **options):
        problem = idle_api.call(method, path, body, status=422, **options)
        assert set(problem) == {"title", "status", "detail"}
        return problem["detail"]

    assert refusal("PATCH", "classes/1", {"key": "é", "name": "", "colour": 1}) == (
        "“name” cannot be empty. “key” must be one digit, or one letter from a to z. "
        "“colour” is not known here."
    )
    assert refusal("POST", "labels", {"labels": [{"sample": 1}, {"sample": "x", "skip": 1}]}) == (
        "Entry 1 of “labels”: give exactly one of class, class_id, unusable, skip and undo. "
        "“sample” in entry 2 of “labels” must be a whole number."
    )
    assert refusal("PUT", "overlap", {"people": 21}) == (
        "“share” is missing. “people” must be at most 20."
    )
    assert refusal("POST", "invitations", {"role": "{x}"}) == (
        '“role” must be "annotator", "reviewer" or "admin".'
    )
    broken = {"content": "{", "headers": {"Content-Type": "application/json"}}
    assert refusal("PUT", "overlap", **broken) == "The request is not valid JSON."
    page = idle_api.http.get("/projects/pool/samples/first")
    assert "“sample_id” must be a whole number." in page.text
