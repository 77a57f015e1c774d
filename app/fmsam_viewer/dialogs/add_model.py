"""Choosing a bundled model, a file or a run folder."""

from PySide6.QtWidgets import QFileDialog, QListWidget, QWidget

from fmsam.forecasting.loading import bundled_names
from fmsam_viewer.dialogs.dialog import Dialog
from fmsam_viewer.state.models import Models
from fmsam_viewer.widgets.basics import Label, button, column

_KINDS = "Checkpoints and forecast files (*.safetensors *.npz);;All files (*)"
_HINT = (
    "A -general model forecasts one second of any person's motion. A -cmu model is for the CMU "
    "benchmark: 0.42 s, with the root held still. The others are references with no weights. "
    "The ga-min models are GA-MIN-style: our reading of a method with no public code."
)


class AddModelDialog(Dialog):
    def __init__(self, models: Models, folder: str, parent: QWidget) -> None:
        super().__init__("Add a model", parent)
        self._models, self._folder = models, folder
        self.list = QListWidget()
        self.list.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self.list.addItems([name for name in bundled_names() if not models.find(name)])
        self.list.setCurrentRow(0)
        self.list.setMinimumHeight(230)
        self.list.itemDoubleClicked.connect(self.accept)
        self.setMinimumWidth(440)
        self.lay_out(
            column(Label(_HINT, "faint", wrap=True), (self.list, 1), spacing=10),
            "Add",
            button("File…", self._choose_file, "A checkpoint, or anyone's forecast file"),
            button("Run folder…", self._choose_folder),
        )

    def accept(self) -> None:
        self._add([item.text() for item in self.list.selectedItems()])

    def _choose_file(self) -> None:
        self._add(QFileDialog.getOpenFileNames(self, "Add a model", self._folder, _KINDS)[0])

    def _choose_folder(self) -> None:
        folder = QFileDialog.getExistingDirectory(self, "Add a run's model", self._folder)
        self._add([folder] if folder else [])

    def _add(self, sources: list[str]) -> None:
        for source in sources:
            self._models.add(source)
        if sources:
            super().accept()
