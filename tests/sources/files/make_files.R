# Writes the files beside this script, from invented data. Run it in this folder.
plots <- data.frame(
  yield = c(0.1 + 0.2, NA, 2.5, 1e-300),
  count = c(3L, 1L, NA, 7L),
  plants = 4:1,
  dose = factor(c("low", "high", NA, "None"), c("None", "low", "high", "unused")),
  grade = ordered(c("b", "a", "c", "a"), c("c", "b", "a")),
  wet = c(TRUE, FALSE, NA, TRUE),
  note = c("été", NA, "say \"hi\", twice", ""),
  sown = as.Date(c("2020-03-01", NA, "1969-12-31", "2020-03-04")),
  row.names = c("north", "south", "east", "west")
)
small <- data.frame(x = c(1.5, 2.5, 4), y = 1:3)
tibble <- structure(small, class = c("tbl_df", "tbl", "data.frame"))
answer <- 42
saveRDS(plots, "plots.rds")
saveRDS(tibble, "tibble.rds", version = 2)
saveRDS(small[c(3, 1), ], "some_rows.rds", compress = "xz")
matrices <- small["y"]
matrices$y <- scale(small$y)
matrices$m <- cbind(a = 1:3, b = 4:6)
saveRDS(matrices, "matrices.rds")
times <- data.frame(day = as.Date("2020-03-01") + 0:1)
times$stamp <- as.POSIXct(c("2020-03-01 23:30", "2020-03-02 08:00"), tz = "America/New_York")
# As the bit64 package stores 5 and 7.
times <- structure(c(times, list(count = structure(c(5, 7) * 2^-1074, class = "integer64"))),
  class = "data.frame", row.names = 1:2)
saveRDS(times, "times.rds")
saveRDS(1:3, "vector.rds")
save(plots, small, answer, file = "two.RData")
save(small, answer, file = "one.rda")
write.csv(plots, "write_csv.csv")
write.csv2(plots, "write_csv2.csv")
write.table(plots, "write_table.txt")
write.table(plots, "write_table.tsv", sep = "\t", qmethod = "double")
coded <- data.frame(named = gl(3, 1), own = gl(3, 1), trend = gl(3, 1))
contrasts(coded$named) <- "contr.sum"
contrasts(coded$own) <- cbind(low = c(1, 0, 0), high = c(0, 0, 1))
contrasts(coded$trend, how.many = 1) <- c(-1, 0, 1)
saveRDS(coded, "contrasts.rds")
