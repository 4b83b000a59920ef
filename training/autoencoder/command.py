"""`oncoserve-train autoencoder`."""

import argparse
from dataclasses import replace

from oncoserve.commands import Commands, positive
from training.arguments import add_training_arguments
from training.autoencoder.stages import MOST_CODE_UNITS, PRESETS, SWITCHES, Stages, to_compare


def add_parser(commands: Commands) -> None:
    parser = commands.add_parser("autoencoder", help="train the deep autoencoder system on betas")
    add_training_arguments(parser, repeats=10, splits="75/9/16")
    add = parser.add_argument_group("the stages").add_argument
    add("--preset", choices=PRESETS, default="default", help="paper: every stage of the paper")
    for name, stage in SWITCHES.items():
        add(f"--{name}", action=argparse.BooleanOptionalAction, help=f"{stage}; see --preset")
    add("--pls-components", type=positive, metavar="N", help="default: as many as the rank allows")
    add("--code-units", type=_code_units, metavar="N", help=f"default: {MOST_CODE_UNITS}, the most")
    add("--compare-stages", action="store_true", help="report what each stage adds: 7 more runs")
    parser.add_argument(
        "--keep-sample-ids",
        action="store_true",
        help="name the nearest reference samples by id, in the bundle and in every answer",
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    from tqdm import tqdm

    from training.autoencoder.network import method
    from training.autoencoder.report import write_autoencoder_report
    from training.card import make_bundle
    from training.job import deliver, prepare_job
    from training.study import Study

    job, stages = prepare_job(args), _stages(args)
    study = Study(job.cohort, method(stages, job.annotation, max_epochs=args.epochs), job.plan)
    results, final = study.run()
    card = replace(job.card, keeps_sample_ids=args.keep_sample_ids)
    bundle, calls = make_bundle(study, results, final, card)
    top = calls.probabilities[0].argmax(axis=1)
    comparison = {}
    for other in tqdm(to_compare(stages), "Comparing stages") if args.compare_stages else []:
        fit = method(other, job.annotation, max_epochs=args.epochs)
        comparison[other.description] = top if other == stages else study.try_method(fit)[0]
    page = write_autoencoder_report(
        args.out / "report",
        study,
        final,
        stages=stages,
        top=top,
        comparison=comparison,
        sequences=job.annotation.sequences,
    )
    print(f"The report is {page}.")
    deliver(bundle, args.out)


def _stages(args: argparse.Namespace) -> Stages:
    names = ("impute", *SWITCHES, "pls_components", "code_units")
    given = {name: value for name in names if (value := getattr(args, name)) is not None}
    return replace(PRESETS[args.preset], **given)


def _code_units(text: str) -> int:
    if positive(text) > MOST_CODE_UNITS:
        raise argparse.ArgumentTypeError(f"must be {MOST_CODE_UNITS} at most")
    return int(text)
