"""Messages to standard error. `GLOG_v`, from 0 to 4, sets the least level: 2 is warnings."""

import logging
import os

logger = logging.getLogger("sporule")
logger.setLevel({"0": 10, "1": 20, "3": 40, "4": 50}.get(os.environ.get("GLOG_v", ""), 30))  # noqa: SIM112
_handler = logging.StreamHandler()
_handler.setFormatter(logging.Formatter("[%(levelname)s] %(message)s"))
logger.addHandler(_handler)
logger.propagate = False

debug, info, warning = logger.debug, logger.info, logger.warning
error, critical = logger.error, logger.critical


def get_level() -> str:
    """The least level that is shown, as `GLOG_v` would give it."""
    return str(logger.level // 10 - 1)
