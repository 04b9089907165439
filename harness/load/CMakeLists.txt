target_sources(unpark_harness PRIVATE
    datagram_exchange.cpp foreign_http.cpp message.cpp reply_checker.cpp request.cpp schedule.cpp
    stream_exchange.cpp tally.cpp)
