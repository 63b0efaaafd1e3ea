"""The function under audit: which inputs it wants, and guarded calls to it."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any

import numpy as np

from symbpg.auditing.adapters import adapt
from symbpg.auditing.adapters.base import CRITIC_INPUTS, NOT_DETERMINISTIC, POLICY_INPUTS, BadResultError
from symbpg.auditing.settings import AuditError, Settings
from symbpg.auditing.worlds.arrays import Floats, Integers
from symbpg.auditing.worlds.batches import Batches, Inputs

# A library may add in another order from call to call, which moves the last digits of a float32.
REPEAT_TOLERANCE = 1e-6
_NEEDS = {
    "sampler_logprobs": "sampler=",
    "head_logprobs": "policy='two_heads'",
    "old_head_logprobs": "policy='two_heads'",
    "logits": "a policy with logits",
    "ref_logits": "a policy with logits",
}


class RaisedError(AuditError):
    """The function raised the exception that is this one's cause."""


@dataclass(frozen=True)
class Signature:
    """A function's parameters, less those that `functools.partial` has bound."""

    function: Callable[..., Any]
    name: str
    required: tuple[str, ...]
    named: tuple[str, ...]
    takes_all: bool
    bound: tuple[str, ...]

    @classmethod
    def of(cls, function: Callable[..., Any]) -> "Signature":
        try:
            # A torch.nn.Module's own signature is (*args, **kwargs).
            parameters = inspect.signature(getattr(function, "forward", function)).parameters.values()
        except (TypeError, ValueError):
            raise AuditError(f"{function!r} is not a function with named parameters: wrap it in one") from None
        inner, bound = (function.func, tuple(function.keywords)) if isinstance(function, partial) else (function, ())
        name = getattr(inner, "__name__", type(inner).__name__).replace("<lambda>", "the function")
        stars = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
        named = [each for each in parameters if each.kind not in stars and each.name not in bound]
        required = tuple(each.name for each in named if each.default is each.empty)
        takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
        return cls(function, name, required, tuple(each.name for each in named), takes_all, bound)

    def wanted(self, settings: Settings) -> list[str]:
        offered = settings.input_names
        # One prompt has an id too.
        for name in sorted(set(self.required) - {*offered, "prompt_ids"}):
            if name in _NEEDS:
                raise AuditError(f"{self.name} takes `{name}`, which needs {_NEEDS[name]}")
            close = get_close_matches(name, offered, n=1)
            mend = f"Did you mean `{close[0]}`?" if close else "Give it a default."
            raise AuditError(
                f"{self.name} takes `{name}`, which is not an input. {mend} The inputs are {', '.join(offered)}"
            )
        optional = [name for name in offered if name not in self.bound and (self.takes_all or name in self.named)]
        wanted = list(dict.fromkeys([*self.required, *optional]))
        if set(wanted) <= {"gamma"}:
            raise AuditError(f"{self.name} names no array among its parameters. The inputs are {', '.join(offered)}")
        return wanted

    def can_be_loss(self, settings: Settings) -> bool:
        learning = (*POLICY_INPUTS, *(CRITIC_INPUTS if settings.shared_critic else ()))
        return any(name in learning for name in self.wanted(settings))


class Subject:
    def __init__(self, signature: Signature, settings: Settings) -> None:
        self.settings = settings
        self.name = signature.name
        self.wanted = signature.wanted(settings)
        self.adapter = adapt(signature.function, settings)
        if settings.framework != "numpy" and not signature.can_be_loss(settings):
            raise AuditError(f"{self.name} takes neither `logprobs` nor `logits`, so as a loss it has no gradient")

    def update(self, batches: Batches, rows: Integers, change: Callable[[Inputs], Inputs] = dict) -> Floats:
        """The update that the function makes on one batch, whose inputs first go through `change`."""
        try:
            slopes = self.adapter.slopes(change(batches.inputs(rows, self.wanted)), batches.shape(rows))
        except BadResultError as fault:
            raise self._blame(AuditError, str(fault), batches, rows) from None
        except Exception as error:
            raised = f"raised {type(error).__name__}: {error}{self._framework_hint(error)}"
            raise self._blame(RaisedError, raised, batches, rows) from error
        if self.settings.value_targets:
            # The critic steps toward each target by the squared error.
            values = batches.inputs(rows, ["step_values"])["step_values"]
            slopes = {"step_values": slopes["logprobs"] - values / len(rows)}
        return batches.update(rows, slopes)

    def confirm(self, batches: Batches, rows: Integers, earlier: Floats) -> None:
        """Another call must make the `earlier` update."""
        if np.abs(self.update(batches, rows) - earlier).max() > REPEAT_TOLERANCE * np.abs(earlier).max():
            raise self._blame(AuditError, NOT_DETERMINISTIC, batches, rows)

    def _framework_hint(self, error: Exception) -> str:
        """PyTorch and JAX code fails on the wrong type of array with an error that names that type."""
        if self.settings.framework != "numpy" or not isinstance(error, AttributeError | TypeError):
            return ""
        hint = "\nIt was given NumPy arrays. For a PyTorch or JAX loss, pass framework='torch' or framework='jax'."
        return hint if re.search(r"ndarray|numpy|Tensor", str(error)) else ""

    def _blame(self, kind: type[AuditError], fault: str, batches: Batches, rows: Integers) -> AuditError:
        inputs = batches.inputs(rows, self.wanted)
        lines = [f"{self.name} {fault}", f"The inputs, from the model '{batches.model.name}':"]
        for name, value in inputs.items():
            label = f"  {name} = "
            lines.append(label + np.array2string(np.asarray(value), 120, precision=6, separator=", ", prefix=label))
        return kind("\n".join(lines), inputs)
