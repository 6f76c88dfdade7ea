# Writes the data files in this folder. Run it from here: Rscript export.R
sets <- list(
  CPS85 = mosaicData::CPS85, Credit = ISLR2::Credit, Hitters = ISLR2::Hitters,
  KidsFeet = mosaicData::KidsFeet, SAT = mosaicData::SAT
)
for (name in names(sets)) {
  data <- sets[[name]]
  numbered <- identical(rownames(data), as.character(seq_len(nrow(data))))
  write.csv(data, paste0(name, ".csv"), row.names = !numbered, quote = FALSE, na = "")
}
type <- function(column) {
  if (is.factor(column)) I(levels(column)) else if (is.integer(column)) "int64" else "float64"
}
jsonlite::write_json(lapply(sets, lapply, type), "columns.json", auto_unbox = TRUE, pretty = TRUE)
