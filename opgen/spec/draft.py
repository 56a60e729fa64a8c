"""What is known of a spec while it is being read."""

from opgen.archs import ARCHS, Arch
from opgen.errors import Place
from opgen.signature.model import Attr, Input, Output
from opgen.spec import words
from opgen.spec.fields import Fields, Item
from opgen.spec.model import Text


class Draft(Fields):
    def __init__(self, own_archs: tuple[Arch, ...]) -> None:
        super().__init__()
        self.own_archs, self.archs = own_archs, ARCHS + own_archs
        self.places: dict[str, Place] = {}
        self.parts: dict[str, tuple[str, ...]] = {}  # of each split input
        self.roles: dict[str, str] = {}  # every declared name -> "an input", "an attr", ...
        self.broken: set[str] = set()  # names already at fault, whose uses draw no more errors
        self.variables: list[str] = []
        self.listed: dict[str, frozenset[str]] = {}  # variable -> its dtypes on any arch
        self.derived: dict[str, str] = {}
        self.derived_options: dict[str, frozenset[str] | None] = {}  # what each can be, if known
        self.op_archs: tuple[str, ...] = ()
        self.inputs: dict[str, Input] = {}
        self.attrs: dict[str, Attr] = {}
        self.outputs: dict[str, Output] = {}
        self.sizes: set[str] = set()  # the names that input shapes give to sizes
        self.derived_axes: dict[tuple[str, int], Text] = {}  # by input and position, still unread
        self.has_kernel = False

    @property
    def arch_words(self) -> list[str]:
        families = sorted({arch.family for arch in self.archs} - {""})
        return [arch.name for arch in self.archs] + families

    def declare(self, name: str, place: Place, role: str) -> bool:
        """Gives a new name its role. False if it has one already."""
        if name in self.roles:
            cause = f"{words.quoted(name)} cannot name {role}: it is already {self.roles[name]}"
            self.fault(place, cause, "choose another name")
            return False
        self.roles[name] = role
        with self.at(place):
            words.check_name(name, role)
        return True

    def at_most(self, entries: list[Item], limit: int, what: str) -> list[Item]:
        if len(entries) > limit:
            self.fault(entries[limit].place, words.over(limit, what))
            self.broken.update(entry.name for entry in entries[limit:])
        return entries[:limit]

    def refer(self, name: str, place: Place, what: str, known: list[str]) -> bool:
        """Whether `name` is one of `known`, which are the names that are `what`."""
        if name not in known and name not in self.broken:
            hint = words.nearest(name, known, "" if known else "this op has none")
            self.fault(place, f"{words.quoted(name)} is not {what}", hint)
        return name in known

    def attrs_of(self, *kinds: str) -> list[str]:
        return [attr.name for attr in self.attrs.values() if attr.kind in kinds]
