from scenarios import Scenario


def exclusion(peer: str, case: Scenario, message: str) -> str | None:
    return None
