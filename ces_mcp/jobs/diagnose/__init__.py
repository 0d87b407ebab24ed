"""Why a run failed, down to the edit."""
