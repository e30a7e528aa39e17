#!/bin/sh
# Each month's departure from the mean of its calendar month, from a packed netCDF-4 variable. The
# spelling is xarray's.
# Usage: monthly_anomaly.sh NDC
set -eu

input=$(realpath "$(dirname "$0")/sst.nc")
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"

# Three years of made-up temperatures, stored as int16 with a scale, an offset and a fill value.
cp "$input" .
ndc info sst.nc

ndc --strict 'months = x.sst.groupby("time.month"); months - months.mean()' sst.nc -o anomaly.nc
ndc info anomaly.nc

# The yearly mean over the ocean, with each cell weighted by its area.
ndc --strict --precision 3 '
  series = x.sst.weighted(cos(deg2rad(x.lat))).mean(("lat", "lon"))
  series.resample(time="YS").mean().to_table()' anomaly.nc
