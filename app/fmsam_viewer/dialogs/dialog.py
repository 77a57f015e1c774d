"""What the viewer's dialogs share."""

from PySide6.QtWidgets import QDialog, QLayout, QPushButton, QWidget

from fmsam_viewer.widgets.basics import Part, button, column, row


class Dialog(QDialog):
    def __init__(self, title: str, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.confirm: QPushButton = button("Close", self.accept)
        self.confirm.setDefault(True)

    def lay_out(self, body: QLayout, confirm: str = "", *extras: Part) -> None:
        """With a row of buttons: extras on the left, then Cancel and `confirm`, or only Close."""
        cancel = [button("Cancel", self.reject)] if confirm else []
        self.confirm.setText(confirm or "Close")
        buttons = row(*extras, None, *cancel, self.confirm)
        self.setLayout(column((body, 1), buttons, margin=16, spacing=14))
