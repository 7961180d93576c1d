"""JAX imports this when it starts its back ends."""

import jax


def initialize() -> None:
    """Does nothing unless JAX_PLATFORMS names tensel, so installing the package changes no other program."""
    if "tensel" in (jax.config.jax_platforms or "").split(","):
        from tensel._plugin import register

        register()
