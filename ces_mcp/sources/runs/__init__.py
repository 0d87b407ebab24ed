"""Reading runs from any source: their results, their past and their evidence."""
