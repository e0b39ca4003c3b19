"""Putting a scenario's routing policy in force."""

from __future__ import annotations

from sim.core.step import NEVER, to_ns
from sim.policy import registry
from sim.world.network.hops import Steering
from sim.world.network.network import Network
from sim.world.roster import Roster


def is_asked(roster: Roster) -> bool:
    """Whether the policy may answer otherwise than the world would by itself."""
    policy = registry.find("routing", roster.settings.policies.routing.name)
    return not getattr(policy, "is_usual", False)


def guide(roster: Roster, network: Network) -> None:
    router, settings = network.router, roster.settings
    if router.topology is None:
        return
    policy = roster.get("routing", settings.policies.routing)
    # A policy of the user's own is told what `contacts` would do.
    is_own = not hasattr(policy.decide, "horizon_s")
    usual = registry.find("routing", "contacts")() if is_own else policy.decide
    if usual.horizon_s and settings.links and router.step < NEVER:
        from sim.world.network.contacts import Contacts

        network.forwarder.contacts = Contacts(
            roster, network, router.topology, usual.horizon_s, usual.step_s
        )
    if is_asked(roster):
        network.forwarder.steering = Steering(policy)
        router.step = to_ns(settings.refresh.routes)
