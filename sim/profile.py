"""Measure, import or show how long each block of a model takes on a device."""

from __future__ import annotations

import argparse
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.command import run_command
from sim.inputs.errors import InputError, unknown
from sim.inputs.names import same_name

if TYPE_CHECKING:
    from sim.hardware.profile import Profile

_DTYPES = ("float32", "float16", "bfloat16", "int64")
_LARGEST_BATCH = 1024


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)

    def run() -> None:
        try:
            arguments.action(arguments)
        except ModuleNotFoundError as error:
            if error.name not in ("torch", "onnx"):
                raise
            raise InputError(f"this needs {error.name}: pip install {error.name}") from None

    return run_command(run)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sagsim profile", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="{measure,import,show}")

    def command(name: str, action: Any, text: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=text, description=f"{text[0].upper()}{text[1:]}.")
        added.set_defaults(action=action)
        return added

    measure = command("measure", _measure, "time a model on this machine")
    add = measure.add_argument
    add(
        "subject",
        metavar="MODEL",
        help="resnet18 (built in), an .onnx file, or a torch module: torchvision.models:resnet50, "
        "my_model.py:Net, \"timm:create_model('resnet26')\"",
    )
    add("--cuda", action="store_true", help="run on the GPU")
    add("--threads", type=int, choices=range(1, 1025), metavar="N", help="CPU threads to use")
    add("--dtype", type=str.lower, choices=_DTYPES, help="of a torch input (default: float32)")
    add("--time", default="10 s", help="about how long to measure (default: %(default)s)")
    add(
        "--batch",
        type=_batch_sizes,
        metavar="SIZES",
        help="also time the whole model at these batch sizes, as in 1,2,4,8",
    )
    _add_writing_arguments(measure)

    imports = command("import", _import, "make a profile from trtexec's JSON or a CSV table")
    imports.add_argument("file", type=Path, help="from trtexec --exportProfile, or a table")
    add = imports.add_mutually_exclusive_group().add_argument
    add("--onnx", type=Path, metavar="FILE", help="take blocks and sizes from this model")
    add("--blocks", type=Path, metavar="FILE", help="take them from a table with last_layer")
    _add_writing_arguments(imports)

    add = command("show", _show, "list profiles, or compare the cuts of one model").add_argument
    add("names", nargs="*", metavar="MODEL|FILE", help="a model, and profile files of your own")
    add("--device", help="print the blocks of the model on this device")
    add("--terminal", metavar="DEVICE", help="with --server: tabulate and plot the cuts")
    add("--server", metavar="DEVICE")
    add("--rate", default="100 Mbit/s", help="of the link (default: %(default)s)")
    add("--activation-bits", default="32", metavar="N", help="for each value sent (default: 32)")
    _add_output_arguments(add, "the figure, as PNG and PDF (default: MODEL-cuts)")
    return parser


def _add_writing_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", type=_name, metavar="NAME", help="what scenarios will call the model")
    add("--device", type=_name, metavar="NAME", help="what scenarios will call the device")
    add("--shape", type=_shape, help="of the input (default: 1x3x224x224, or the ONNX file's)")
    add(
        "--axis",
        type=_axis,
        action="append",
        default=[],
        metavar="NAME=SIZE",
        help="the size of an open axis of an ONNX file's inputs; may be repeated",
    )
    add("--input-size", metavar="SIZE", help="what cut 0 sends (default: a byte a pixel value)")
    add("--by", metavar="TEXT", help="who measured it, for the provenance")
    add("--note", metavar="TEXT", help="a limit of the measurement, for the provenance")
    _add_output_arguments(add, "the profile (default: MODEL-DEVICE.yaml)")


def _add_output_arguments(add: Any, what: str) -> None:
    add("--out", type=Path, metavar="FILE", help=f"where to write {what}")
    add("--force", action="store_true", help="replace it if it exists")


def _name(text: str) -> str:
    if not text.strip():
        raise argparse.ArgumentTypeError("is empty")
    return text.strip()


def _shape(text: str) -> tuple[int, ...]:
    sizes = re.split(r"[\s,xX×]+", text.strip("()[] "))
    if not all(size.isdecimal() and int(size) for size in sizes):
        raise argparse.ArgumentTypeError(f"expected sizes such as 1x3x224x224, got {text!r}")
    return tuple(map(int, sizes))


def _axis(text: str) -> tuple[str, int]:
    name, _, size = (part.strip() for part in text.rpartition("="))
    if not (name and size.isdecimal() and int(size)):
        raise argparse.ArgumentTypeError(f"expected a name and a size, as in past=64, got {text!r}")
    return name, int(size)


def _batch_sizes(text: str) -> set[int]:
    sizes = re.split(r"[\s,]+", text.strip("()[], "))
    if not all(size.isdecimal() and 1 <= int(size) <= _LARGEST_BATCH for size in sizes):
        cause = f"expected sizes from 1 to {_LARGEST_BATCH}, such as 1,2,4,8, got {text!r}"
        raise argparse.ArgumentTypeError(cause)
    if max(map(int, sizes)) == 1:
        raise argparse.ArgumentTypeError("needs a size above 1, as in 1,2,4,8")
    return set(map(int, sizes))


def _quantity(arguments: argparse.Namespace, option: str, kind: str) -> Any:
    """An option's value in SI, above 0, or None if it was not given."""
    from sim.inputs import units

    text = getattr(arguments, option.replace("-", "_"))
    try:
        value = None if text is None else getattr(units, kind).parse(text)
    except ValueError as error:
        raise InputError(str(error), key=f"--{option}") from None
    if value is not None and value <= 0:
        raise InputError("must be above 0", key=f"--{option}")
    return value


def _measure(arguments: argparse.Namespace) -> None:
    from sim.hardware.batches import batch_timers, with_batches
    from sim.hardware.measuring import measure

    seconds = _quantity(arguments, "time", "TIME")
    input_bits = _quantity(arguments, "input-size", "SIZE")
    # Those who know torch will type --device cuda, and must not get the CPU's times.
    cuda = arguments.cuda or (arguments.device or "").casefold().startswith("cuda")
    device = arguments.device or ("my-gpu" if cuda else "my-cpu")
    if arguments.subject.casefold().endswith(".onnx"):
        if arguments.dtype:
            raise InputError("an ONNX file fixes its own types", key="--dtype")
        from sim.hardware.onnx_timing import onnx_subject

        path, axes = Path(arguments.subject), dict(arguments.axis)
        name = path.stem
        subject = onnx_subject(path, arguments.shape, cuda, arguments.threads, axes)
    else:
        if arguments.axis:
            raise InputError("is for ONNX files; give a torch module --shape", key="--axis")
        from sim.hardware.torch_timing import load_module, torch_subject

        name, module = load_module(arguments.subject)
        shape, dtype = arguments.shape or (1, 3, 224, 224), arguments.dtype or "float32"
        subject = torch_subject(module, shape, dtype, cuda, arguments.threads)
    model = arguments.model or name
    out = _profile_path(arguments, model, device)
    timers = batch_timers(subject, arguments.batch) if arguments.batch else None
    profile = measure(subject, model, device, seconds)
    if timers:
        profile = with_batches(profile, timers, seconds)
    _save(profile.model_copy(update={"input": input_bits or profile.input}), arguments, out)


def _import(arguments: argparse.Namespace) -> None:
    from sim.hardware.importing import import_profile

    imported = import_profile(
        arguments.file,
        arguments.model,
        arguments.device,
        onnx_file=arguments.onnx,
        blocks_file=arguments.blocks,
        shape=arguments.shape,
        axes=dict(arguments.axis),
        input_bits=_quantity(arguments, "input-size", "SIZE"),
    )
    profile = imported.profile
    out = _profile_path(arguments, profile.model, profile.device)
    _save(profile, arguments, out)
    print(f"It holds the {1e3 * imported.rows_s:,.6g} ms of {imported.rows} rows.")
    for remark in imported.remarks:
        print(remark)


def _save(profile: Profile, arguments: argparse.Namespace, out: Path) -> None:
    from sim.hardware.listing import describe_profile
    from sim.hardware.writing import profile_yaml

    own = profile.provenance
    additions = {
        "source": f"{arguments.by}. {own.source}" if arguments.by else own.source,
        "limits": f"{own.limits} {arguments.note or ''}".strip(),
    }
    profile = profile.model_copy(update={"provenance": own.model_copy(update=additions)})
    try:
        out.write_text(profile_yaml(profile), encoding="utf-8")
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file=out) from None
    print(describe_profile(profile))
    print(f"\nWrote {out}. Name it in a scenario with `profiles: [{out}]`.")


def _profile_path(arguments: argparse.Namespace, model: str, device: str) -> Path:
    out: Path = arguments.out or Path(f"{_file_name(f'{model}-{device}')}.yaml")
    if out.suffix.casefold() not in (".yaml", ".yml"):
        raise InputError(f"a profile's file ends in .yaml, unlike {out}", key="--out")
    _claim(out, arguments.force)
    return out


def _file_name(text: str) -> str:
    return re.sub(r"[^\w.-]+", "_", text)


def _claim(path: Path, force: bool) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        taken = path.exists()
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", file=path) from None
    if taken and not force:
        raise InputError("exists already; give another --out, or --force", file=path)


def _show(arguments: argparse.Namespace) -> None:
    from sim.hardware.catalogue import PROFILE_SUFFIXES, Catalogue, read_profiles
    from sim.hardware.listing import describe_profile, list_profiles

    is_file = {name: name.casefold().endswith(PROFILE_SUFFIXES) for name in arguments.names}
    files = tuple(Path(name) for name in is_file if is_file[name])
    catalogue = Catalogue(files)
    own = [profile for path in files for profile in read_profiles(path)]
    named = [same_name(name) for name in is_file if not is_file[name]]
    for model in named:
        if model not in catalogue.models():
            raise InputError(unknown("model", model, catalogue.models()))
    models = named or sorted({same_name(profile.model) for profile in own}) or catalogue.models()

    def chosen(option: str) -> Profile:
        if len(models) > 1:
            raise InputError(f"name one model of {', '.join(models)}", key=f"--{option}")
        if getattr(arguments, option) is None:
            raise InputError("--terminal and --server go together")
        try:
            return catalogue.get(models[0], getattr(arguments, option))
        except LookupError as error:
            raise InputError(str(error), key=f"--{option}") from None

    if arguments.terminal or arguments.server or arguments.out:
        _show_cuts(chosen("terminal"), chosen("server"), arguments)
    elif arguments.device:
        print(describe_profile(chosen("device")))
    elif own and not named:
        print(*map(describe_profile, own), sep="\n\n")
    else:
        print(list_profiles(catalogue, models))


def _show_cuts(terminal: Profile, server: Profile, arguments: argparse.Namespace) -> None:
    from sim.hardware.listing import describe_limits, describe_split
    from sim.hardware.replay import split

    rate_bps = _quantity(arguments, "rate", "BIT_RATE")
    try:
        costs = split(terminal, [server], _quantity(arguments, "activation-bits", "NUMBER"))
    except ValueError as error:
        raise InputError(str(error)) from None
    default = f"{_file_name(terminal.model)}-cuts"
    stem = re.sub(r"(?i)\.(png|pdf)$", "", str(arguments.out or default))
    for suffix in (".png", ".pdf"):
        _claim(Path(stem + suffix), arguments.force)
    print(describe_split(costs, server.device, rate_bps), end="\n\n")
    print(*map(describe_limits, dict.fromkeys((terminal, server))), sep="\n")

    from sim.report.charts.profiles import split_figure
    from sim.report.charts.style import save

    save(split_figure(costs, terminal, server, rate_bps), Path(stem))
    print(f"\nWrote {stem}.png and {stem}.pdf.")


if __name__ == "__main__":
    sys.exit(main())
