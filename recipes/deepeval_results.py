"""Write a DeepEval test run as an Oloproof scores file.

    python deepeval_results.py RESULTS_JSON OUT

Each metric gives its score and `<metric>_passed`, with the judge. DeepEval need not be installed.
"""

import argparse
import sys

from oloproof_core import OloproofError, read_run, write_scores


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a DeepEval test run as a scores file.")
    parser.add_argument("results", metavar="RESULTS_JSON", help="a test_run_*.json from DeepEval")
    parser.add_argument("out", metavar="OUT", help="the scores file to write, .csv or .jsonl")
    arguments = parser.parse_args()
    try:
        run = read_run(arguments.results, importer="deepeval")
        write_scores(run, arguments.out)
    except OloproofError as error:
        parser.exit(2, f"error: {error}\n")
    for note in run.notes:
        print(note, file=sys.stderr)


if __name__ == "__main__":
    main()
