#!/bin/sh
# Each month's departure from the mean of its calendar month, from a packed netCDF-4 variable. In
# xarray: months = ds.sst.groupby("time.month"); months - months.mean()
# Usage: monthly_anomaly.sh NDC
set -eu

input=$(realpath "$(dirname "$0")/sst.nc")
# shellcheck source=examples/setup.sh
. "$(dirname "$0")/setup.sh"

# Three years of made-up temperatures, stored as int16 with a scale, an offset and a fill value.
cp "$input" .
ndc info sst.nc:/sst

ndc --strict '
  # The series is monthly, and starts in January.
  month = arange(size(x, "time")) % 12
  climate = groupby(x, month, "mean", axis="time")
  x - climate[time=month]' sst.nc:/sst -o anomaly.nc:/sst
ndc info anomaly.nc:/sst

# The yearly mean over the ocean, with each cell weighted by its area.
ndc --strict --precision 3 '
  area = cos(deg2rad(x.coord("lat"))) * isfinite(x)
  series = nansum(x * area, ("lat", "lon")) / sum(area, ("lat", "lon"))
  series.reshape(-1, 12).mean(1)' anomaly.nc
