"""Imports run one way, and the library stays free of Streamlit."""

import ast
import re
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
SOURCES = [ROOT / "app.py", *(ROOT / "calibad_core").rglob("*.py"), *(ROOT / "pages").rglob("*.py")]

# A module may import from its own layer and from those before it.
LAYERS = [
    "arrays errors ordering remembering steps text scaling threads",
    "losses kernels",
    "solvers",
    "ties",
    "splitting validation calibration",
    "fitting",
    "detector own_ranking ranker verdict",
    "data",
    "context theory",
    "evaluation",
    "analysis migrations",
    "prose",
    "watch",
    "comparison",
    "workspace",
    "plots",
    "board",
    "lessons",
    "export",
    "answer",
    "cli",
    "calibad_core __main__",
    "ui",
    "pages app",
]
RANKS = {name: rank for rank, layer in enumerate(LAYERS) for name in layer.split()}


def module_of(path):
    return ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


MODULES = {module_of(path): path for path in SOURCES}


def imports(module):
    for node in ast.walk(ast.parse(MODULES[module].read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            for alias in node.names:
                inner = f"{node.module}.{alias.name}"
                yield inner if inner in MODULES else node.module


def rank(module):
    package, part = [*module.split("."), ""][:2]
    return RANKS[part if part == "ui" or (part and package == "calibad_core") else package]


def test_imports_only_go_down_the_layers():
    upward = [
        (module, imported)
        for module in MODULES
        for imported in imports(module)
        if imported in MODULES and rank(imported) > rank(module)
    ]
    assert not upward


def test_no_modules_import_each_other():
    graph = {module: set(imports(module)) & MODULES.keys() for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_no_source_changes_the_warning_filters():
    """They are the whole process's, and sessions are threads."""
    forbidden = re.compile(r"\b(catch_warnings|simplefilter|filterwarnings)\b")
    assert not [path for path in SOURCES if forbidden.search(path.read_text(encoding="utf-8"))]


def test_the_library_never_imports_streamlit():
    library = [module for module in MODULES if module.startswith("calibad_core")]
    assert not [m for m in library if any(name.startswith("streamlit") for name in imports(m))]


def test_views_ask_the_result_about_points_and_not_its_estimator():
    """Only `Result` knows what the estimator must be given for a point of the map."""
    direct = re.compile(r"\b(estimator|detector)\.(p_values|density|score_samples|predict)\(")
    views = [path for path in SOURCES if {"prose", "plots", "export", "cli"} & set(path.parts[-2:])]
    assert views
    assert not [path for path in views if direct.search(path.read_text(encoding="utf-8"))]
