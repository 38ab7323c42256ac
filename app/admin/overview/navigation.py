"""A project's pages, in the order of the work, and which of them fit a project."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from terralabel.app.core.projects.access import Access
from terralabel.app.core.projects.tables import Project
from terralabel.app.exchange.imports.mask_requests import may_be_masked
from terralabel.app.pool.recordings import has_recording
from terralabel.app.pool.tables import SCENE_HAS_TILES, PoolForm, Sample, Scene

# Photographs that are cut into regions are scenes too, and can be many.
SCENES_LOOKED_AT = 50


@dataclass(frozen=True)
class Tab:
    """A link to a page. `fits` runs at each view of the tab's place, so it must use an index."""

    title: str
    path: str
    role: str = "admin"
    fits: Callable[[Session, Project], bool] = lambda db, project: True
    # The paths of other pages that belong to it, besides those below its own.
    also: tuple[str, ...] = ()

    def closeness(self, path: str) -> int:
        """Higher the more of `path` the tab matches; 0 if the page is not below it."""
        starts = (each for each in (self.path, *self.also) if f"{path}/".startswith(f"{each}/"))
        return max((len(each) + 1 for each in starts), default=0)


def _coordinate_systems(db: Session, project: Project) -> list[str | None]:
    scenes = select(Scene.stored_layout).where(Scene.project_id == project.id, SCENE_HAS_TILES)
    return [layout.get("crs") for layout in db.scalars(scenes.limit(SCENES_LOOKED_AT))]


def has_pictures(db: Session, project: Project) -> bool:
    """False for a table whose rows have no image."""
    if not db.scalar(select(PoolForm.columns).filter_by(project_id=project.id)):
        return True
    return bool(db.scalar(select(Sample.image).filter_by(project_id=project.id).limit(1)))


def has_scene(db: Session, project: Project) -> bool:
    return bool(_coordinate_systems(db, project))


def has_scenes_to_compare(db: Session, project: Project) -> bool:
    return sum(map(bool, _coordinate_systems(db, project))) > 1


# The first place goes by the project's name. A place opens on its first tab that the role may see.
PLACES = {
    "Project": (
        Tab("Overview", "", "annotator"),
        Tab("Team", "/team", "reviewer"),
        Tab("Jobs", "/jobs"),
        Tab("Settings", "/settings"),
    ),
    "Data": (
        Tab("Pool", "/pool", "annotator", also=("/samples",)),
        Tab("Explore", "/explore", "annotator"),
        Tab("Clusters", "/clusters", "reviewer"),
        Tab("Import", "/import"),
        Tab("Import labels", "/import-labels"),
        Tab("Sources", "/sources"),
        Tab("Groups", "/groups"),
        Tab("Mask", "/mask", fits=may_be_masked),
    ),
    "Label": (
        Tab("One by one", "/label", "annotator"),
        Tab("Grid", "/grid", "annotator"),
        Tab("Timeline", "/timeline", "annotator", has_recording),
        Tab("Map", "/map", "annotator", has_scene),
        Tab("Classes", "/classes"),
        Tab("Instructions", "/guide"),
    ),
    "Check": (
        Tab("Accuracy", "/accuracy", "annotator"),
        Tab("Review", "/review", "reviewer"),
        Tab("Disagreements", "/disputes", "reviewer"),
    ),
    "Model": (
        Tab("Models", "/models"),
        Tab("Compare", "/comparison"),
        Tab("Features", "/embeddings", fits=has_pictures),
    ),
    "Deliver": (
        Tab("Finish", "/finish", "annotator"),
        Tab("Export", "/export", "reviewer"),
        Tab("Areas", "/map/areas", "reviewer", has_scene),
        Tab("Change", "/map/change", "reviewer", has_scenes_to_compare),
    ),
}
TABS = tuple(tab for tabs in PLACES.values() for tab in tabs)


@dataclass(frozen=True)
class Navigation:
    """`places` gives each place's first path. `tabs` are those of `place`, which holds `tab`."""

    places: dict[str, str]
    place: str
    tabs: list[Tab]
    tab: Tab


def navigation(access: Access, path: str) -> Navigation:
    """What the top of the page at `path` shows."""
    path = path.removeprefix(access.page_url)
    allowed = [(name, tab) for name, tabs in PLACES.items() for tab in tabs if access.may(tab.role)]
    place, current = max(allowed, key=lambda pair: pair[1].closeness(path))
    places: dict[str, str] = {}
    for name, tab in allowed:
        places.setdefault(name, tab.path)
    with access.workspace.read() as db:
        tabs = [
            tab
            for name, tab in allowed
            if name == place and (tab is current or tab.fits(db, access.project))
        ]
    return Navigation(places, place, tabs, current)
