file(GLOB_RECURSE parser_sources CONFIGURE_DEPENDS *.cpp)
add_library(ndc_parser STATIC ${parser_sources})
target_link_libraries(ndc_parser PUBLIC ndc_engine PRIVATE ndc_options taocpp::pegtl)
