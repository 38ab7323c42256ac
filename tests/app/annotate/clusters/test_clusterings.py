from tests.support.images import collection, true_class
from tests.support.server import run_command


def test_the_leaves_share_out_the_pool_by_look_and_count_their_labels(api):
    assert api.all("clusters") == []
    api.teach(2)
    result = api.run("clusterings")
    root, *others = api.all("clusters", limit=2)
    assert (root["parent"], root["size"], result["samples"]) == (None, 60, 60)
    assert root["labels"] == {"forest": 2, "water": 2, "sand": 2}

    leaves = [cluster for cluster in others if cluster["split"] is None]
    assert len(leaves) == result["clusters"] == 3
    seen = []
    for leaf in leaves:
        members = api.all(f"clusters/{leaf['id']}/samples", limit=7)
        [kind] = {true_class(sample) for sample in members}
        assert (leaf["size"], leaf["labels"]) == (len(members), {kind: 2})
        assert leaf["examples"][0] == members[0]
        seen += [sample["id"] for sample in members]
    assert sorted(seen) == sorted(sample["id"] for sample in api.all("samples"))
    api.send({"sample": members[0]["id"], "unusable": True})
    marked = [sample["id"] for sample in api.all("clusters/1/samples") if sample["unusable"]]
    assert marked == [members[0]["id"]]
    assert "no cluster 99" in api.get("clusters/99/samples", expect=404)["detail"]


def test_the_list_follows_a_removal_and_a_new_tree(api):
    api.run("clusterings")
    first = api.all("clusters")[0]
    api.post("removals", {"samples": [first["examples"][0]["id"]]})
    second = api.all("clusters")[0]
    assert (second["size"], second["checksum"]) == (59, first["checksum"])
    assert first["examples"][0] not in second["examples"]
    api.upload(collection(first=20))
    assert api.all("clusters")[0]["size"] == 59
    api.run("clusterings")
    assert api.all("clusters")[0]["size"] == 119


def test_an_empty_pool_fails_with_its_cause(api):
    empty = api.new_project("empty")
    job = empty.wait(empty.post("clusterings", {}, status=202), "failed")
    assert "no indexed samples" in job["error"]


def test_the_command_builds_the_tree(api, workspace):
    assert "Clusters: 3." in run_command("cluster", "pool", workspace=workspace.root).stdout
    assert len(api.all("clusters")) == 5
