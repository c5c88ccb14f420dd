"""Holds the Sporule that is imported to a release's lines, which `surface` describes.

It only looks up what was recorded, so private modules may move freely.
"""

import inspect
from collections import defaultdict
from operator import attrgetter
from pathlib import Path

import mindspore
import sporule
from tests.releases.signatures import as_text, differences, signature_of
from tests.releases.surface import module_at, object_from, quoted_words

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/surface.txt"))
_ABSENT = object()
# While these took any arguments, they raised NotImplementedError, so no such call can break.
_ONCE_REFUSED = {"dataset.MindDataset", "mindrecord.FileReader", "mindrecord.FileWriter"}


class Record:
    def __init__(self, release):
        self.rows = defaultdict(list)
        for line in (Path(release) / "surface.txt").read_text("utf-8").splitlines():
            kind, path, detail = f"{line} ".split(" ", 2)
            self.rows[kind].append((path, detail.strip()))
        self.modules = {"", *(path for path, _ in self.rows["module"] + self.rows["import"])}
        self.members = defaultdict(dict)
        for kind in ("call", "value", "name"):
            for path, detail in self.rows[kind]:
                owner, _, name = path.rpartition(".")
                self.members[owner][name] = kind, detail
        self.bases = dict(self.rows["base"])
        self.lenders = self.bases | dict(self.rows["same"])

    def _find(self, path):
        """A module's path may be a function's too, as `common.tensor` is, so it is imported."""
        if path in self.modules:
            return module_at(path)
        owner, _, name = path.rpartition(".")
        return getattr(self._find(owner), name)

    def _members_of(self, path):
        inherited = self._members_of(self.lenders[path]) if path in self.lenders else {}
        return inherited | self.members.get(path, {})

    def _home_of(self, path, name):
        """The path that the member was recorded under."""
        is_own = name in self.members.get(path, ())
        return path if is_own else self._home_of(self.lenders[path], name)

    def broken_under(self, path, home=None):
        """What is wrong with one module or class. It may show the names of a `home`."""
        try:
            owner, shown = self._find(path), self._find(home or path)
        except (AttributeError, ImportError):
            # Its module or `broken_paths` reports it.
            return
        if path in self.bases and not issubclass(owner, self._find(self.bases[path])):
            yield f"{path} is no longer a {self.bases[path]}"
        # `dir` leaves out an enumeration's aliases.
        is_class = inspect.isclass(owner)
        present = {*dir(owner), *getattr(owner, "__members__", ())} if is_class else None
        for name, (kind, detail) in self._members_of(home or path).items():
            whole, member = f"{path}.{name}".lstrip("."), getattr(owner, name, _ABSENT)
            # What it shares with its home is reported there.
            if home and (whole in self.modules or member is getattr(shown, name, _ABSENT)):
                continue
            # A class also finds the operators of `type` and of `object`, which are not its own.
            is_borrowed = present is not None and (
                name not in present or member is vars(object).get(name, _ABSENT)
            )
            if member is _ABSENT or is_borrowed:
                yield f"{whole} is gone"
            elif kind == "value" and as_text(member) != detail:
                yield f"{whole} was {detail}, and is {as_text(member)}"
            elif kind == "call" and not callable(member):
                yield f"{whole} can no longer be called"
            elif kind == "call":
                if detail == "(*args, **kwargs)" and f"{home or path}.{name}" in _ONCE_REFUSED:
                    continue
                recorded = f"{self._home_of(home or path, name)}.{name}".lstrip(".")
                if (now := signature_of(recorded, owner)) != detail:
                    for cause in differences(detail, now):
                        yield f"{whole}: {cause}. It took {detail}, and takes {now}"

    def broken_names(self):
        for path in sorted({*self.members, *self.lenders}):
            yield from self.broken_under(path)
        for path, home in self.rows["shows"]:
            yield from self.broken_under(path, home)
        for expression, names in self.rows["attributes"]:
            made = object_from(expression)
            yield from (f"{expression}.{x} is gone" for x in names.split() if not hasattr(made, x))

    def broken_paths(self):
        """For a fresh process, since importing a module makes it an attribute of its parent."""
        for path, _ in self.rows["module"]:
            try:
                attrgetter(path)(mindspore)
            except AttributeError:
                yield f"{path} is no attribute after `import mindspore`"
        for path in sorted(self.modules):
            try:
                # The two roots hold the same objects, but each has its own `__version__`.
                if module_at(path, "mindspore") is not module_at(path) and path:
                    yield f"mindspore.{path} is not sporule.{path}"
            except ImportError:
                yield f"{path} cannot be imported"

    def broken_settings(self):
        """For a fresh process, where the settings have their defaults."""
        for group, detail in self.rows["setting"]:
            key, default = detail.split(" ", 1)
            try:
                now = getattr(sporule, f"get_{group}")(key)
                getattr(sporule, f"set_{group}")(**{key: now})
            except (TypeError, ValueError) as error:
                yield f"{key} of the {group} is refused: {error}"
                continue
            if default not in ("...", repr(now)):
                yield f"{key} of the {group} was {default}, and is {now!r}"
        words = quoted_words()
        yield from (f"{x} is no longer read" for x, _ in self.rows["variable"] if x not in words)
