"""Long work under way, in the status bar."""

from PySide6.QtWidgets import QWidget

from fmsam_viewer.state.data_set import Errand
from fmsam_viewer.widgets.basics import Bar, Label, row
from fmsam_viewer.widgets.rows import cross


class ErrandBar(QWidget):
    def __init__(self, text: str, errand: Errand) -> None:
        super().__init__()
        self._errand = errand
        self.bar, self.canceller = Bar(), cross(errand.cancel, "Cancel")
        self.bar.setFixedWidth(160)
        self.setLayout(row(Label(text, "faint"), self.bar, self.canceller))

    def refresh(self) -> None:
        self.setVisible(self._errand.progress is not None)
        self.bar.show_share(self._errand.progress)
