target_sources(unpark_harness PRIVATE
    client.cpp datagram_connection.cpp datagram_exchange.cpp foreign_http.cpp generator.cpp message.cpp
    pacer.cpp reply_checker.cpp request.cpp schedule.cpp spinner.cpp stream_connection.cpp stream_exchange.cpp
    tally.cpp target.cpp)
