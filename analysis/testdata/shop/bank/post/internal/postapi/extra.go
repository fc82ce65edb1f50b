package postapi // want `R-RES-OAS-X1: this file was added`

func (c *Client) RetryRequest() {}
