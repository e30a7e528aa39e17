file(GLOB_RECURSE parser_sources CONFIGURE_DEPENDS *.cpp)
add_library(ndc_parser STATIC ${parser_sources})
target_link_libraries(ndc_parser PUBLIC ndc_engine PRIVATE ndc_options taocpp::pegtl)
# The names of PEGTL would clash with those of their neighbours.
set_source_files_properties(syntax/parse.cpp syntax/tokens.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
ndc_compile_by_folder(ndc_parser)
