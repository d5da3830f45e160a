module lengths

go 1.17
