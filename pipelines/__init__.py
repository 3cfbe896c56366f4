"""Dagster assets, and the plain functions behind them."""
