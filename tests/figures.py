"""Read figures back from what the page shows. A model's last digit differs between processors."""

import re


def numbers(text):
    return [float(found.replace(",", "")) for found in re.findall(r"\d+(?:,\d{3})*(?:\.\d+)?", text)]


def number(text):
    (only,) = numbers(text)
    return only


def percentages(text):
    return [float(found) for found in re.findall(r"(\d+(?:\.\d+)?)%", text)]
