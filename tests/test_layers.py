"""import-linter passes over imports that are made only for types. The core may not make those."""

import grimp


def test_the_core_imports_nothing_else_of_the_project():
    graph = grimp.build_graph("sim", exclude_type_checking_imports=False, cache_dir=None)
    core = graph.find_descendants("sim.core")
    assert len(core) > 5
    assert set().union(*map(graph.find_modules_directly_imported_by, core)) <= core
