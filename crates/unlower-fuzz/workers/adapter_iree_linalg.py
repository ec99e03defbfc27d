"""IREE on linalg. `settings["outputs"]` gives each result's type, since MLIR's integers have no sign."""

from api import Array, Description, Test
from iree_tools import iree_description, iree_lacks, iree_run, iree_run_pack, iree_signed_as


def describe() -> Description:
    return iree_description("linalg", ["kernel"])


def with_signs(test: Test, outputs: list[Array]) -> list[Array]:
    return iree_signed_as(outputs, [output["dtype"].startswith("u") for output in test.settings["outputs"]])


def run(test: Test) -> list[Array]:
    try:
        return with_signs(test, iree_run(test, test.model, "none"))
    except (IndexError, RuntimeError, ValueError) as error:
        # The runtime goes on to list its call stack, which differs from test to test.
        raise RuntimeError(str(error).partition("; while calling")[0]) from error


def run_pack(tests: list[Test]) -> list[list[Array] | Exception]:
    results = iree_run_pack(tests, [test.model for test in tests], "none")
    return [got if isinstance(got, Exception) else with_signs(test, got) for test, got in zip(tests, results, strict=True)]


def is_unsupported(error: Exception) -> bool:
    return iree_lacks(error)
