ndc_add_part(ndc_parser COLD .)
target_link_libraries(ndc_parser PUBLIC ndc_core PRIVATE taocpp::pegtl)
# The names of PEGTL would clash with those of their neighbours.
set_source_files_properties(parse.cpp tokens.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
