"""The `tasks:` section: the classes of task that terminals create."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sim.inputs.drawn import DrawnBits, DrawnCycles, DrawnNumber, DrawnSeconds
from sim.inputs.errors import KeyProblem
from sim.inputs.model import Model
from sim.inputs.units import Number, Positive

Form = Literal["model", "cycles", "stages"]
_KEYS: dict[Form, tuple[str, ...]] = {
    "model": ("model", "activation_bits"),
    "cycles": ("input", "cycles_per_bit", "cycles", "divisible"),
    "stages": ("terminal_time", "upload", "server_time"),
}


class TaskClass(Model):
    """A profiled `model`; or an `input` with its cycles; or fixed stages."""

    model: str | None = None
    """A model that has a profile on the terminal's device and on every server's."""
    activation_bits: Positive = 32
    """Bits sent for each value of a block's output."""
    input: DrawnBits | None = None
    """Plain offloading: what is sent if the task is offloaded."""
    cycles_per_bit: DrawnNumber | None = None
    """Plain offloading: processor cycles for each bit of the input."""
    cycles: DrawnCycles | None = None
    """Plain offloading: processor cycles for the whole task."""
    divisible: Annotated[bool, Field(strict=True)] = False
    """Plain offloading: the cut is any fraction kept on the terminal; both parts run at once."""
    terminal_time: DrawnSeconds | None = None
    """Fixed stages: time on the terminal."""
    upload: DrawnBits | None = None
    """Fixed stages: what is sent."""
    server_time: DrawnSeconds | None = None
    """Fixed stages: time on the server."""
    result: DrawnBits | None = None
    """What is sent back to the node that made the task, which ends when that arrives."""
    deliver_to: str | None = None
    """A group. The result goes to its member with the quickest route, and not back."""
    deadline: DrawnSeconds | None = None
    """From the task's arrival. Without one it is never late, and the least urgent."""
    priority: Number = 0
    """For the `priority` scheduler, lower first."""

    def _given(self, form: Form) -> list[str]:
        fields = type(self).model_fields
        return [key for key in _KEYS[form] if getattr(self, key) != fields[key].default]

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        forms = [keys for form in _KEYS if (keys := self._given(form))]
        if not forms:
            raise ValueError(
                "needs a model; or an input with cycles_per_bit or cycles; "
                "or any of terminal_time, upload and server_time"
            )
        if len(forms) > 1:
            raise KeyProblem((forms[1][0],), f"does not go with {forms[0][0]}")
        if self._given("model") and self.model is None:
            raise KeyProblem(("activation_bits",), "needs a model")
        if self._given("cycles"):
            if self.input is None:
                raise KeyProblem((forms[0][0],), "needs an input, such as input: 1 Mbit")
            if (self.cycles is None) == (self.cycles_per_bit is None):
                raise KeyProblem(("input",), "needs one of cycles_per_bit and cycles")
        if self.deliver_to and not self.result:
            raise KeyProblem(("deliver_to",), "needs a result, such as result: 2 kB")
        return self

    @property
    def form(self) -> Form:
        return "model" if self.model is not None else "cycles" if self.input else "stages"

    @property
    def needs_server(self) -> bool:
        return self.form != "stages" or bool(self.upload or self.server_time)
