# Writes datasets.json. Run it from this folder: Rscript datasets.R
describe <- function(data) {
  list(
    rows = nrow(data), ends = rownames(data)[c(1, nrow(data))],
    levels = lapply(Filter(is.factor, data), levels),
    # Weighted by position, so that the order of the rows counts.
    checksums = lapply(data, function(v) sum(as.numeric(v) * seq_along(v), na.rm = TRUE)),
    missing = sum(is.na(data))
  )
}
sets <- list(
  CPS85 = mosaicData::CPS85, Credit = ISLR2::Credit, Hitters = ISLR2::Hitters,
  KidsFeet = mosaicData::KidsFeet, SAT = mosaicData::SAT
)
versions <- sapply(c("base", "ISLR2", "mosaicData"), packageDescription, fields = "Version")
jsonlite::write_json(c(list(versions = as.list(versions)), lapply(sets, describe)), "datasets.json",
                     auto_unbox = TRUE, digits = I(17), pretty = TRUE)
