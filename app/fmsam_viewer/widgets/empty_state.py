"""What a panel shows when it has nothing to show."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QStackedWidget, QWidget

from fmsam_viewer.widgets.basics import Label, button, column, row


class Switch(QStackedWidget):
    """Its content, or in its place a message and buttons that say what to do next."""

    def __init__(self, content: QWidget, next_steps: Sequence[QAction] = ()) -> None:
        super().__init__()
        self.label = Label(tone="faint", wrap=True)
        self.label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.buttons = [button(action.text(), action.trigger) for action in next_steps]
        empty = QWidget()
        steps = row(None, column(*self.buttons), None)
        empty.setLayout(column(None, self.label, steps, None, margin=6, spacing=8))
        self.addWidget(content)
        self.addWidget(empty)

    @property
    def message(self) -> str:
        return self.label.text()

    def say(self, message: str) -> None:
        """Show the message, or the content if it is empty. Work under way ends in an ellipsis."""
        self.label.setText(message)
        for each in self.buttons:
            each.setVisible(not message.endswith("…"))
        self.setCurrentIndex(bool(message))
