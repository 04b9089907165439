add_library(unpark INTERFACE)
add_library(unpark::unpark ALIAS unpark)
target_include_directories(unpark INTERFACE include)
target_link_libraries(unpark INTERFACE Boost::headers Threads::Threads)
