"""Lints templates, and exits 1 on any finding. conda-forge's cfn-lint command does not start."""

import sys
from pathlib import Path

from cfnlint.api import lint_file

findings = [finding for template in sys.argv[1:] for finding in lint_file(Path(template))]
for finding in findings:
    print(finding)
sys.exit(1 if findings else 0)
