"""A project with one short drive."""

from tests.support.recordings import COLOURS, ground, write_video

# The terrain of each second.
DRIVE = ["grass"] * 10 + ["sand"] * 12 + ["gravel"] * 8 + ["grass"] * 10


def drive_project(api, folder, **fields):
    """Its client, and the recording's id. AVI holds a codec that no browser plays."""
    pictures = (ground(DRIVE[at // 4], 2 * at) for at in range(4 * len(DRIVE)))
    video = write_video(folder / "drive.avi", pictures, rate=4)
    drive = api.new_project("drive", list(COLOURS))
    drive.upload({video.name: video.read_bytes()}, **fields)
    return drive, drive.get("timelines")["items"][0]["id"]


def labels_by_second(api, recording):
    names = {0: None, -1: "unusable"} | {each["id"]: each["name"] for each in api.all("classes")}
    return [names[id_] for id_ in api.get(f"timelines/{recording}")["frames"]["label"]]
