import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** Posts a body to each URL with Java's default client, which offers HTTP/2, and prints each answer on a line. */
public class Post {
    public static void main(String[] arguments) throws Exception {
        for (int url = 1; url < arguments.length; url++) {
            var body = HttpRequest.BodyPublishers.ofString(arguments[0]);
            var request = HttpRequest.newBuilder(URI.create(arguments[url])).POST(body).build();
            System.out.println(HttpClient.newHttpClient().send(request, HttpResponse.BodyHandlers.ofString()).body());
        }
    }
}
