"""The habits of docs/development.md that no linter holds."""

import ast

from tests.support import ROOT

MODULES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text(encoding="utf-8")
    )
    for path in sorted((ROOT / "rag").rglob("*.py"))
}


def package_of(module):
    return module.split(".")[:2]


def test_every_class_says_what_it_is_for():
    silent = [
        f"{module}.{node.name}"
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ClassDef) and not ast.get_docstring(node)
    ]
    assert silent == []


def test_so_does_every_function_that_another_package_imports():
    imported = {
        (node.module, alias.name)
        for module, tree in MODULES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and package_of(node.module) != package_of(module)
        for alias in node.names
    }
    functions = {
        f"{module}.{node.name}": ast.get_docstring(node)
        for module, tree in MODULES.items()
        for node in tree.body
        if isinstance(node, ast.FunctionDef) and (module, node.name) in imported
    }
    assert len(functions) > 50
    assert [name for name, purpose in functions.items() if not purpose] == []
