"""`oncoserve-train rbf`."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from oncoserve.commands import Commands, positive
from oncoserve.errors import InputError, quoted

if TYPE_CHECKING:
    from schemas.sequence import Transform

_EXPERIMENTS: dict[int, tuple["Transform", Literal["rbf", "mlp"]]] = {
    1: ("z-curve", "mlp"),
    2: ("tetrahedron", "mlp"),
    3: ("z-curve", "rbf"),
    4: ("tetrahedron", "rbf"),
}


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("rbf", help="train a classifier of gene sequences")
    parser.add_argument(
        "mutations",
        nargs="+",
        type=Path,
        metavar="MUTATIONS",
        help="tab-separated, with gene, cds_pos, cds_ref and cds_alt",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="names the model")
    parser.add_argument(
        "--references", type=Path, metavar="FASTA", help="beside the installed genes"
    )
    parser.add_argument(
        "--experiment",
        type=int,
        choices=_EXPERIMENTS,
        default=3,
        help="1: Z-curve, MLP; 2: tetrahedron, MLP; 3 (default): Z-curve, RBF; 4: tetrahedron, RBF",
    )
    parser.add_argument(
        "--features",
        choices=["relative", "paper"],
        default="relative",
        help="relative to the gene's reference (default), or as in the paper, with its settings",
    )
    parser.add_argument(
        "--per-class",
        type=positive,
        metavar="N",
        help="most variants to fit on; default: all (paper: 35)",
    )
    parser.add_argument("--spread", type=float, help="of the RBF net; default: 1 (paper: 0.1)")
    parser.add_argument("--goal", type=float, help="its MSE goal; default: 0.0001 (paper: 0)")
    parser.add_argument(
        "--max-neurons", type=positive, default=534, metavar="N", help="default: %(default)s"
    )
    parser.add_argument(
        "--widths",
        type=positive,
        nargs="+",
        default=[100, 200, 300, 400, 500],
        metavar="N",
        help="of the MLP; default: 100 to 500",
    )
    parser.add_argument("--epochs", type=positive, default=500, help="default: %(default)s")
    parser.add_argument("--version", default="1", help="default: %(default)s")
    parser.add_argument("--credit", metavar="TEXT", help="of the data, for the model card")
    parser.add_argument("--seed", type=int, default=0, help="default: %(default)s")
    parser.add_argument("--no-report", action="store_true", help="leave out DIR/report")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    _check(args)

    from oncoserve.home import home_from_environment
    from oncoserve.sequences.reference_files import read_references
    from oncoserve.sequences.references import GeneFolder
    from training.rbf.experiment import PAPER_PER_CLASS, Recipe
    from training.rbf.train import Job, train

    references = GeneFolder(home_from_environment()).load()
    if args.references:
        references |= {found.gene: found for found in read_references(args.references)}
    transform, classifier = _EXPERIMENTS[args.experiment]
    per_class, spread, goal = (
        (PAPER_PER_CLASS, 0.1, 0) if args.features == "paper" else (None, 1, 1e-4)
    )
    recipe = Recipe(
        classifier=classifier,
        per_class=args.per_class or per_class,
        spread=args.spread or spread,
        goal=goal if args.goal is None else args.goal,
        max_neurons=args.max_neurons,
        widths=tuple(args.widths),
        epochs=args.epochs,
        seed=args.seed,
    )
    job = Job(
        name=args.out.resolve().name,
        version=args.version,
        tables=args.mutations,
        credit=args.credit,
        transform=transform,
        features=args.features,
        recipe=recipe,
    )
    bundle = train(job, references, None if args.no_report else args.out / "report")
    bundle.write(args.out)
    print(f"Wrote {args.out}. Held-out accuracy: {bundle.manifest.metrics.accuracy:.2%}.")


def _check(args: argparse.Namespace) -> None:
    """Before training, so that a slip costs no time."""
    from pydantic import TypeAdapter, ValidationError

    from schemas.manifest import ModelName, ModelVersion

    name = args.out.resolve().name
    try:
        TypeAdapter(tuple[ModelName, ModelVersion]).validate_python((name, args.version))
    except ValidationError as error:
        raise InputError(
            f"A model named {quoted(name)} can't have version {quoted(args.version)}: a name has "
            "letters, digits, `.`, `_` and `-`, and a version has numbers and dots."
        ) from error
    if not (args.spread is None or args.spread > 0) or (args.goal or 0) < 0 or args.seed < 0:
        raise InputError("--spread must be above 0, and --goal and --seed 0 or more.")
