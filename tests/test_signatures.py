"""Annotations are evaluated when asked for, as by an editor's or a notebook's help."""

import importlib
import inspect
import pkgutil

import dtm_pymc


def test_every_signature_can_be_read():
    unreadable, count = [], 0
    for found in pkgutil.walk_packages(dtm_pymc.__path__, "dtm_pymc."):
        if found.name.endswith("__main__"):
            continue
        owners = [importlib.import_module(found.name)]
        owners += filter(inspect.isclass, vars(owners[0]).values())
        for member in (x for owner in owners for x in vars(owner).values()):
            if inspect.isfunction(member) and member.__module__ == found.name:
                count += 1
                try:
                    inspect.signature(member)
                except NameError:
                    unreadable.append(f"{found.name}: {member.__qualname__}")
    assert count > 500
    assert not unreadable
