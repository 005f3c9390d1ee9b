"""A pytest plug-in for Windows. It skips the tests that are about Linux itself, each with what it needs."""

import ctypes
import signal
import subprocess

import psutil
import pytest

from support import sessions

LINUX_PROGRAMS = {"Xvfb", "jackd"}
ABOUT_LINUX = {
    "Linux's table of mounts": ["test_only_a_local_journal_has_a_write_ahead_log"],
    "a file to be removed while it is open, which Windows refuses": [
        "test_a_journal_that_is_overwritten_with_an_older_copy_loses_nothing",
        "test_a_journal_that_is_deleted_under_its_session_loses_no_response",
        "test_the_closing_line_says_that_the_data_folder_was_moved",
    ],
    "a file's name that is no text": [
        "test_a_name_that_is_not_utf_8_is_refused_with_its_bytes",
        "test_a_name_that_is_not_utf_8_is_refused_in_words_that_can_be_printed",
    ],
    "the sockets of a process, which Wine does not list": ["test_it_listens_on_loopback_alone"],
    "git and uv; the wheel under test was installed from outside the checkout": [
        "test_the_wheel_has_every_file",
        "test_an_installation_from_a_git_url_runs_the_demo",
    ],
    "symbolic links": [
        "test_a_broken_neighbour_stops_no_session_of_a_pool_and_only_new_ones_of_other_studies",
        "test_the_real_table_of_mounts_is_read",
        "test_the_listing_is_a_rig_table_with_the_stable_name",
    ],
    "Linux's words for a folder in place of a file": [
        "test_a_file_that_the_system_refuses_the_controller_is_explained"
    ],
    "a system without a screen": ["test_a_real_rig_never_falls_back_to_the_virtual_one"],
    "the signals of POSIX": ["test_a_frozen_driver_is_replaced_and_one_frozen_under_a_killed_launcher_ends_too"],
}


def skip_at(owner, name, need):
    """Skip a test when it calls this method with arguments for which `need` names something."""
    method = getattr(owner, name)

    def guarded(self, first, *others, **options):
        if needed := need(first):
            pytest.skip(f"needs {needed}")
        return method(self, first, *others, **options)

    setattr(owner, name, guarded)


def pip_for_uv(run):
    """Wine's Python has no uv, and its pip builds with what is installed."""

    def run_with_pip(command, **options):
        if command[1:5] == ["-m", "uv", "pip", "install"]:
            command = [command[0], "-m", "pip", "install", "--no-index", "--no-build-isolation", *command[-3:]]
        return run(command, **options)

    return run_with_pip


def pytest_configure():
    subprocess.run = pip_for_uv(subprocess.run)
    sessions.PATIENCE_S *= 3  # under Wine a process starts several times more slowly
    skip_at(subprocess.Popen, "__init__", lambda command: command[0] in LINUX_PROGRAMS and command[0])
    skip_at(psutil.Process, "send_signal", lambda number: number != signal.SIGTERM and "the signals of POSIX")
    ctypes.WinDLL("user32").GetDesktopWindow()  # else Wine starts its desktop as a child of a driver with a window


def pytest_runtest_setup(item):
    for needed, names in ABOUT_LINUX.items():
        if item.originalname in names:
            pytest.skip(f"needs {needed}")
