"""Has factsd gather each host's local facts. `factsd init` wrote this file."""

from ansible_collections.factsd.core.plugins.action.gather_facts import ActionModule

__all__ = ["ActionModule"]
