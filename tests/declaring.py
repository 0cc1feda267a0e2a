"""Campaigns with no literature, and settings of their own."""

import pandas as pd

from glassloop import Campaign
from lab_interface.tables.importing import import_table
from lab_interface.tables.options import TableOptions
from lab_interface.tables.sheets import Upload

HARDNESS = '[properties.hardness]\nunit = "HV"\n'
LOAD = '[conditions.load]\nunit = "N"\n'
SPACE = '[space]\nelements = ["Zr", "Cu", "Al", "Ni"]\n'


def campaign_with(folder, text, literature=None):
    campaign = Campaign.create(folder, ["Zr", "Cu", "Al", "Ni"], literature=literature)
    settle(campaign, text)
    return campaign


def settle(campaign, text):
    campaign._workspace.save_settings(text if "[space]" in text else text + SPACE)


def imported(campaign, text, **options):
    return import_table(campaign._workspace, Upload("book.csv", text.encode()), TableOptions(**options))


def series(count=8, **columns):
    """Amorphous ribbons from Zr70Cu20Al10 towards copper. Each column is a function of the at% of Cu."""
    copper = [20 + 32 * step // (count - 1) for step in range(count)]
    table = pd.DataFrame({name: [of(each) for each in copper] for name, of in columns.items()})
    return table.assign(
        formula=[f"Zr{90 - each}Cu{each}Al10" for each in copper], process="ribbon", structure="amorphous"
    )
