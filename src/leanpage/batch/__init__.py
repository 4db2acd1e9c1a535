"""Many files: finding them, sharing their pages among workers, and writing their outputs so that a run can go on."""
