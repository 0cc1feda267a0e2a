from tests.lab_interface.tables.conftest import campaign, new_campaign

__all__ = ["campaign", "new_campaign"]
