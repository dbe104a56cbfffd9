import sys

from profcompare.support import bugs


def main() -> None:
    try:
        from profcompare import cli
    except Exception as error:  # Python would exit with 1, which means a regression
        print(bugs.describe(error), file=sys.stderr)
        sys.exit(2)
    cli.main(prog_name="profcompare")


if __name__ == "__main__":
    main()
