"""Write a DeepEval test run as an Oloproof scores file.

Each metric gives its score and `<metric>_passed`, with the judge. DeepEval need not be installed.
"""

import argparse
import sys

from oloproof_core import OloproofError, read_run, write_scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", metavar="RESULTS_JSON", help="a test_run_*.json from DeepEval")
    parser.add_argument("out", metavar="OUT", help="the scores file to write, such as a .csv")
    arguments = parser.parse_args()
    try:
        run = read_run(arguments.results, importer="deepeval")
        write_scores(run, arguments.out)
    except OloproofError as error:
        parser.exit(2, f"Error: {error}\n")
    for note in run.notes:
        print(f"Note: {note}", file=sys.stderr)


if __name__ == "__main__":
    main()
