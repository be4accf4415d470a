"""Every command, once. Menus, shortcuts, buttons and the key sheet are all made from this list."""

from scrubline_desktop.commands.captions import CaptionCommand
from scrubline_desktop.commands.case import CaseCommand
from scrubline_desktop.commands.deepening import DeepCommand
from scrubline_desktop.commands.documents import DocumentCommand
from scrubline_desktop.commands.edit import EditCommand
from scrubline_desktop.commands.files import FileCommand
from scrubline_desktop.commands.improve import ImproveCommand
from scrubline_desktop.commands.label import LabelCommand
from scrubline_desktop.commands.narration import NarrationCommand
from scrubline_desktop.commands.pictures import PictureCommand
from scrubline_desktop.commands.play import PlayCommand
from scrubline_desktop.commands.safekeeping import EraseCommand, SafekeepingCommand
from scrubline_desktop.commands.search import SearchCommand
from scrubline_desktop.commands.spec import Command
from scrubline_desktop.commands.teach import GuessCommand, TeachCommand
from scrubline_desktop.commands.travelling import TravelCommand
from scrubline_desktop.commands.window import PageCommand, PanelCommand, WindowCommand

_FAMILIES: tuple[type[Command], ...] = (
    PageCommand,
    FileCommand,
    CaseCommand,
    DeepCommand,
    NarrationCommand,
    CaptionCommand,
    EraseCommand,
    SafekeepingCommand,
    PictureCommand,
    DocumentCommand,
    TravelCommand,
    TeachCommand,
    GuessCommand,
    LabelCommand,
    PanelCommand,
    PlayCommand,
    EditCommand,
    SearchCommand,
    ImproveCommand,
    WindowCommand,
)

COMMANDS = [command for family in _FAMILIES for command in family]
