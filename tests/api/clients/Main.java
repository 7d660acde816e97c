import java.util.List;
import org.openapitools.client.ApiClient;
import org.openapitools.client.api.BetaBinomialApi;
import org.openapitools.client.model.*;

public class Main {
    public static void main(String[] arguments) throws Exception {
        var client = new ApiClient();
        client.updateBaseUri(arguments[0]);
        var api = new BetaBinomialApi(client);
        var flat = new BetaPrior().alpha(1.0).beta(1.0);
        var data = new BetaBinomialData().successes(123456769.0).trials(5000000001.0);

        var first = api.betaBinomialUpdate(new BetaBinomialUpdateRequest().prior(flat).data(data)).getPosterior();
        var chained = new BetaBinomialUpdateRequest().prior(first.getParams()).data(data).addThresholdsItem(0.024715);
        var second = api.betaBinomialUpdate(chained).getPosterior();
        var arms = new BetaBinomialCompareRequest().prior(flat)
            .putGroupsItem("A", new BetaBinomialGroup().prior(second.getParams()))
            .putGroupsItem("B", new BetaBinomialGroup());
        var best = api.betaBinomialCompare(arms).getGroups().get("A");
        var batch = new BetaBinomialBatchRequest().prior(new BetaBinomialPriorColumns().alpha(1).beta(1))
            .data(new BetaBinomialDataColumns().successes(List.of(123456769L)).trials(5000000001L));
        var rows = api.betaBinomialBatch(batch, null).getPosterior();
        var picture = api.betaBinomialPlot(chained, null);

        var above = second.getExceedance().get(0).getAbove();
        System.out.println(first.getParams().getAlpha() + " " + second.getParams().getBeta() + " " + above);
        System.out.println(best.getProbabilityBest() + " " + rows.getMean().get(0) + " " + picture.length());
    }
}
