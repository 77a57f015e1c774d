"""The window's colours, in step with the 3D view's."""

from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from fmsam.rendering.style import ThemeName

FOLDER = Path(__file__).parent


@dataclass(frozen=True)
class Colors:
    window: str  # menus, tabs and the gaps between panels
    panel: str
    field: str  # inside plots, and what is typed into
    raised: str  # buttons
    border: str
    text: str
    faint: str
    accent: str
    selection: str
    warning: str
    danger: str
    good: str
    series: tuple[str, ...]  # for lines that are not models, whose own colours stay theirs
    heat: tuple[str, ...]  # from nothing to the most
    diverging: tuple[str, ...]  # from negative, through nothing, to positive


COLORS: dict[ThemeName, Colors] = {
    "dark": Colors(
        window="#111318",
        panel="#1C2027",
        field="#14171C",
        raised="#2A303B",
        border="#363D4A",
        text="#E4E8EE",
        faint="#939CAB",
        accent="#3D8BE0",
        selection="#273B55",
        warning="#E8B04B",
        danger="#F0736A",
        good="#5BC393",
        series=("#E4E8EE", "#A78BFA", "#4FD1C5", "#F687B3", "#B5D95B", "#C9A27E", "#8CA3C7"),
        heat=("#14171C", "#2B3F7E", "#238B9C", "#62CE7C", "#FAF06B"),
        diverging=("#7CC4FA", "#2F6598", "#14171C", "#A2592B", "#FDC077"),
    ),
    "light": Colors(
        window="#E6E9EE",
        panel="#F7F8FA",
        field="#FFFFFF",
        raised="#E9ECF1",
        border="#C9CFD9",
        text="#1B2029",
        faint="#5F6877",
        accent="#1F6FCB",
        selection="#D5E5F8",
        warning="#9A6400",
        danger="#C4362B",
        good="#14794F",
        series=("#1B2029", "#7048D8", "#0E8F86", "#C93A7C", "#6A8F00", "#8F5F32", "#56709B"),
        heat=("#FFFFFF", "#BFE6B8", "#45B0BE", "#2561AB", "#101E5A"),
        diverging=("#144E8C", "#7DB2DF", "#FFFFFF", "#EFAE70", "#9C3D0B"),
    ),
}


def apply_theme(name: ThemeName) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    colors = COLORS[name]
    template = Template((FOLDER / "theme.qss").read_text(encoding="utf-8"))
    sheet = template.substitute(asdict(colors), folder=FOLDER.as_posix())
    if sheet != application.styleSheet():
        scheme = Qt.ColorScheme.Dark if name == "dark" else Qt.ColorScheme.Light
        application.styleHints().setColorScheme(scheme)  # for the title bar
        application.setPalette(_palette(colors))
        application.setStyleSheet(sheet)


def translucent(color: str, opacity: float) -> QColor:
    result = QColor(color)
    result.setAlphaF(opacity)
    return result


def _palette(colors: Colors) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(colors.raised), QColor(colors.panel))
    for color, roles in {
        colors.text: (role.WindowText, role.Text, role.ButtonText, role.HighlightedText),
        colors.field: (role.Base,),
        colors.panel: (role.AlternateBase,),
        colors.faint: (role.PlaceholderText,),
        colors.selection: (role.Highlight,),
        colors.accent: (role.Link, role.Accent),
    }.items():
        for each in roles:
            palette.setColor(each, QColor(color))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, translucent(colors.faint, 0.6))
    return palette
