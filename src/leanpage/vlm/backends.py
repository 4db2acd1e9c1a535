"""Settles which profile and engine the settings mean."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from leanpage.errors import ModelError, UsageError
from leanpage.options.endpoints import shown_endpoint
from leanpage.vlm import embedded
from leanpage.vlm.cost import Cache, CachedAnswer, key_of
from leanpage.vlm.engines.protocol import Engine
from leanpage.vlm.profiles.granite import GRANITE
from leanpage.vlm.profiles.profile import Profile
from leanpage.vlm.profiles.scaling import with_image_scale
from leanpage.vlm.settings import ModelSettings

if TYPE_CHECKING:
    from leanpage.vlm.engines.served import ServedEngine, ServedModel

_NAMES_SHOWN = 6
_UNNAMED = "default"  # a server with one model takes any name, and one with many refuses this at no cost


@dataclass(frozen=True, slots=True)
class Backend:
    profile: Profile
    engine: Engine
    name: str  # the model's, as the ledger has it
    identity: str  # all that is known of which weights answer, for the cache
    context_tokens: int | None = None  # if the server says


def is_embedded(settings: ModelSettings) -> bool:
    return not settings.endpoints and (settings.model or GRANITE.name).lower() in (GRANITE.name, GRANITE.repo.lower())


def embedded_backend(settings: ModelSettings) -> Backend:
    profile = with_image_scale(GRANITE, settings.image_scale)
    identity = f"embedded {GRANITE.repo} {settings.precision} {settings.weight_bits}"
    return Backend(profile, embedded.engine(settings.precision, settings.weight_bits), GRANITE.name, identity)


def named_profile(settings: ModelSettings) -> Profile | None:
    """The one that `--model` names, without asking any server."""
    from leanpage.vlm.profiles.choosing import profile_for

    return (
        GRANITE if is_embedded(settings) else profile_for(settings.model, settings.profiles) if settings.model else None
    )


def served_engine(settings: ModelSettings) -> "ServedEngine":
    """Raises UsageError. Nothing is sent yet."""
    from leanpage.vlm.engines.served import ServedEngine

    if not settings.endpoints:
        raise UsageError(f"only {GRANITE.name} runs without a server; give --endpoint for {settings.model}")
    return ServedEngine(
        settings.endpoints,
        api_key=settings.api_key,
        concurrency=settings.concurrency,
        timeout_seconds=settings.timeout_seconds,
    )


def listing(settings: ModelSettings, engine: "ServedEngine", cache: Cache | None) -> Sequence["ServedModel"]:
    """What the server has or, if it is down, last had: its cached answers are still good. Raises ModelError."""
    from leanpage.vlm.engines.served import ServedModel, Server

    key = key_of(b"", (), "the list of models", sorted(map(shown_endpoint, settings.endpoints)), None, {})
    try:
        models = engine.served()
    except ModelError:
        if not cache or not (last := cache.get(key)):
            raise
        return [
            ServedModel(name, root, context, Server(server)) for name, root, context, server in json.loads(last.text)
        ]
    if cache:
        rows = [(model.id, model.root, model.context_tokens, model.server.value) for model in models]
        cache.put(key, CachedAnswer(json.dumps(rows), 0, 0))
    return models


def served_backend(settings: ModelSettings, engine: "ServedEngine", models: Sequence["ServedModel"]) -> Backend:
    """Raises ModelError if it is unclear which of the server's models is meant."""
    from leanpage.vlm.profiles.choosing import built_in, profile_of_served, with_least_thinking

    named = named_profile(settings)
    model_id, listed = _chosen(settings, named, models)
    served = listed and profile_of_served(listed.id, listed.root, settings.profiles)
    # A name that the server lists is its name for the model, even if a profile has it too.
    is_served_name = listed and listed.id == settings.model and listed.root not in (None, listed.id)
    is_built_in = named is None or named.name not in settings.profiles
    is_kin = named and served and named.name.partition("-")[0] == served.name.partition("-")[0]
    profile = (served if is_served_name and is_built_in and is_kin else named or served) or built_in()["generic"]
    profile = with_least_thinking(profile, model_id)
    if context := listed.context_tokens if listed else None:
        profile = replace(profile, context_tokens=context)
    identity = f"{model_id} {listed.root if listed else ''}"
    if not listed and not settings.model:  # then only its address tells one model from another
        identity += " ".join(sorted(map(shown_endpoint, settings.endpoints)))
    profile = with_image_scale(profile, settings.image_scale)
    return Backend(profile, engine.client_for(model_id, profile.chat), model_id, identity, context)


def _chosen(
    settings: ModelSettings, named: Profile | None, models: Sequence["ServedModel"]
) -> "tuple[str, ServedModel | None]":
    """The id to send, and its entry if the server lists it."""
    from leanpage.vlm.profiles.catalogue import OPENAI_RULES
    from leanpage.vlm.profiles.choosing import built_in, profile_of_served

    def fits(model: "ServedModel") -> bool:
        found = profile_of_served(model.id, model.root, settings.profiles)
        return bool(found and (not named or found.name == named.name))

    given = settings.model
    is_profile_name = given and given.casefold() in map(str.casefold, (*built_in(), *settings.profiles))
    wanted = named.model if named and is_profile_name else given
    listed = next((model for model in models if model.id == (wanted or given)), None)
    server = models[0].server if models else None
    # A hosted service answers to more names than it lists: Azure lists models, and routes by a deployment's name.
    is_hosted = server == "Azure" or (given in OPENAI_RULES and server in ("OpenAI", "unknown"))
    if not listed and not wanted and models and not (given and is_hosted):
        listed = _the_one(list(filter(fits, models)) or models, settings)
    elif not listed and len(models) == 1 and server in ("vLLM", "llama.cpp") and named:
        listed = models[0]  # a hub id that the server knows by another name
    return listed.id if listed else wanted or given or _UNNAMED, listed


def served_profile(settings: ModelSettings, named: Profile | None) -> Profile:
    """For an estimate, which needs no server that is up if the profile is named."""
    try:
        engine = served_engine(settings)
        return served_backend(settings, engine, engine.served()).profile
    except ModelError as error:
        if named is None:
            hint = "" if "--model" in str(error) else "; with a profile as --model, an estimate needs no server"
            raise ModelError(f"{error}{hint}") from None
        from leanpage.vlm.profiles.choosing import with_least_thinking

        return with_image_scale(with_least_thinking(named, named.model or settings.model or ""), settings.image_scale)


def relayed_model(settings: ModelSettings, engine: "ServedEngine", name: str) -> "ServedModel | None":
    """The model that a gateway's client names, if the server lists it or `--model` allows it. Raises ModelError."""
    from leanpage.vlm.engines.served import ServedModel, Server

    for is_fresh in (False, True):
        if is_fresh:
            engine.relist()
        models = engine.served()
        if found := next((model for model in models if model.id in (name, f"{name}:latest")), None):
            return found
        if not models or name == settings.model:  # then only its address tells one model from another
            return ServedModel(name, " ".join(sorted(map(shown_endpoint, settings.endpoints))), None, Server.UNKNOWN)
    return None


def relayed_profile(settings: ModelSettings, model: "ServedModel") -> Profile:
    """For its way of counting tokens. `--model` names it where the model's own name does not."""
    from leanpage.vlm.profiles.choosing import built_in, profile_of_served

    own = profile_of_served(model.id, model.root, settings.profiles)
    profile = own or named_profile(settings) or built_in()["generic"]
    return replace(profile, context_tokens=model.context_tokens or profile.context_tokens)


def _the_one(models: Sequence["ServedModel"], settings: ModelSettings) -> "ServedModel":
    """Several endpoints may each call their one model by another name. On one endpoint, a guess could be dear."""
    if len({model.id for model in models}) > len(settings.endpoints):
        names = ", ".join(model.id for model in models[:_NAMES_SHOWN]) + ", ..." * (len(models) > _NAMES_SHOWN)
        raise ModelError(f"the server has several models; choose one with --model: {names}")
    return models[0]
